import subprocess
import sys

PROGRAM = """
import gc, sys
from numba.core.dispatcher import Dispatcher
import onlinemt
from onlinemt.corpora import Corpus

def kernels():
    found = (each for each in gc.get_objects() if type(each).__mro__.count(Dispatcher))
    return {(each.__name__, types) for each in found for types in each.signatures}

model = onlinemt.Model.load(sys.argv[1])
onlinemt.warm_up(model)
warmed = kernels()
for mode in "static", "rerank", "weights", "grow", "full":
    profile = onlinemt.Profile(model, mode)
    for source, post_edit, _ in list(Corpus(sys.argv[2], "en", "es"))[:40]:
        profile.learn(profile.translate(source), post_edit)
print(bool(warmed), sorted(name for name, _ in kernels() - warmed))
"""


def test_no_kernel_is_left_to_compile_during_a_request(toy_model_folder, toy_corpus):
    command = [sys.executable, "-c", PROGRAM, toy_model_folder, toy_corpus]
    assert subprocess.check_output(command, text=True) == "True []\n"

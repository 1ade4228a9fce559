"""One reader and writer for each file format.

A `document.Document` is a file to translate, which is written back by editing its text in place.
A `corpus.Corpus` is the finished pairs of any files. For PO and XLIFF both come from one parser, so
what can be translated can be learned. `opening` chooses the format of a path.
"""

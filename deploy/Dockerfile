# Build from the checkout's root: docker build -f deploy/Dockerfile -t catstream .

FROM python:3.11-slim AS build
RUN python -m venv /opt/catstream
COPY . /source
# `--build-arg EXTRAS=neural` adds Hugging Face models.
ARG EXTRAS=""
RUN /opt/catstream/bin/pip install --no-cache-dir --constraint /source/constraints.txt \
    "/source${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group catstream && install -d -o catstream -g catstream /cache /runs
COPY --from=build /opt/catstream /opt/catstream
# Compiled kernels go to /cache, so the rest of the image can be read-only.
ENV PATH=/opt/catstream/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/cache/numba \
    MPLCONFIGDIR=/cache/matplotlib \
    XDG_CACHE_HOME=/cache
USER 10001:10001
WORKDIR /runs
ENTRYPOINT ["catstream"]
CMD ["--help"]

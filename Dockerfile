# Any image with Python 3.11 or later and its venv module will do.
ARG BASE=docker.io/library/python:3.13-slim

FROM ${BASE} AS build
RUN python3 -m venv /opt/warmer
WORKDIR /source
# The dependencies come first, so that a change of code reuses their layer.
COPY requirements.lock ./
RUN /opt/warmer/bin/pip install --no-cache-dir --no-deps --requirement requirements.lock
COPY . .
RUN /opt/warmer/bin/pip install --no-cache-dir --no-deps . && /opt/warmer/bin/pip check

FROM ${BASE}
RUN useradd --uid 10001 --home-dir /data warmer \
    && install -d -o warmer -g warmer /data /cache /kernels
COPY --from=build /opt/warmer /opt/warmer
ENV PATH=/opt/warmer/bin:$PATH NUMBA_CACHE_DIR=/kernels
USER 10001:10001
WORKDIR /data
# One real search proves the image and compiles its kernels. Another kind of CPU compiles its own.
RUN warmer demo
ENV WARMER_HOST=0.0.0.0 WARMER_DATA_DIR=/data WARMER_CACHE_DIR=/cache
VOLUME /data
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m CMD ["warmer", "health", "--local"]
ENTRYPOINT ["warmer"]
CMD ["serve"]

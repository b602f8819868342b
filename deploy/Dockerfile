# Build from the checkout's root: docker build -f deploy/Dockerfile -t labelsift .
FROM python:3.11-slim

RUN useradd --uid 1001 --create-home labelsift && install -d -o labelsift -m 700 /var/lib/labelsift
WORKDIR /opt/labelsift
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY backend backend
COPY connectors connectors
RUN pip install --no-cache-dir --constraint constraints.txt ".[cluster]"

USER 1001
WORKDIR /var/lib/labelsift
# Some of torch's CUDA kernels would be compiled on first use, and the image has no compiler.
ENV TORCH_DISABLE_NATIVE_JIT=1
ENV LABELSIFT_HOME=/var/lib/labelsift \
    HF_HOME=/var/lib/labelsift/cache/hub \
    HF_HUB_DISABLE_TELEMETRY=1 \
    LABELSIFT_LOG_FORMAT=json
VOLUME /var/lib/labelsift
EXPOSE 9090
CMD ["labelsift", "serve", "--host", "0.0.0.0"]

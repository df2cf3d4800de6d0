FROM python:3.11.13-slim-bookworm AS base

FROM base AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/certpipe UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# The dependencies come first, so that a change of code does not install them again.
COPY pyproject.toml uv.lock README.md ./
RUN uv sync --locked --no-dev --extra farm --no-install-project
COPY certpipe certpipe
RUN uv sync --locked --no-dev --extra farm --no-editable

FROM base
RUN useradd --uid 10001 --create-home --home-dir /data certpipe
COPY --from=build /opt/certpipe /opt/certpipe
ENV PATH=/opt/certpipe/bin:$PATH CERTPIPE_HOME=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
CMD ["certpipe", "--help"]

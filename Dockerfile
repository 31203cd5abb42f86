FROM python:3.11-slim

# "scoring" brings torch, whose Linux build runs on CPUs and on NVIDIA GPUs.
# "gateway,worker" does without it.
ARG EXTRAS=all
# The address of a package index with another build of the pinned torch, as for an older driver.
ARG TORCH_INDEX=

WORKDIR /src
COPY pins.txt ./
RUN [ -z "${TORCH_INDEX}" ] \
    || pip install --no-cache-dir --index-url "${TORCH_INDEX}" "$(grep ^torch== pins.txt)"
COPY pyproject.toml README.md LICENSE ./
COPY shared shared
COPY services services
COPY worker worker
COPY gateway gateway
RUN pip install --no-cache-dir --constraint pins.txt ".[${EXTRAS}]"

# A new volume takes this folder's owner.
RUN useradd --create-home --uid 1000 contrasent && install -d -o contrasent /models
ENV HF_HOME=/models
USER contrasent
WORKDIR /home/contrasent

ENTRYPOINT ["contrasent"]

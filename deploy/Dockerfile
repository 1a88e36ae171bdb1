# Build from the repository's root: docker build -f deploy/Dockerfile -t lineway .
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt hatch_build.py README.md LICENSE ./
COPY libs/lineway libs/lineway
COPY services/lineway services/lineway
COPY services/web services/web
# The package's build makes the web UI, with a Node.js of its own.
RUN python -m venv /opt/lineway && /opt/lineway/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.12-slim
RUN groupadd --gid 10001 lineway && useradd --uid 10001 --gid 10001 --no-create-home --shell /usr/sbin/nologin lineway
COPY --from=build /opt/lineway /opt/lineway
ENV PATH=/opt/lineway/bin:$PATH LINEWAY_HOST=0.0.0.0 PYTHONUNBUFFERED=1
# A number, which Kubernetes can check against runAsNonRoot.
USER 10001:10001
EXPOSE 8585
ENTRYPOINT ["lineway"]
CMD ["--help"]

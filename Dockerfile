# Any glibc image with libstdc++, Python 3.11 to 3.14 and its venv module. HTCondor has no wheels for musl.
ARG BASE_IMAGE=python:3.12-slim

FROM ${BASE_IMAGE} AS build
RUN python3 -m venv /opt/htcondor-exporter
COPY . /src
# For --version: --build-arg REVISION=$(git rev-parse --short=12 HEAD)
ARG REVISION
RUN /opt/htcondor-exporter/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src

FROM ${BASE_IMAGE}
COPY --from=build /opt/htcondor-exporter /opt/htcondor-exporter
ENV PATH=/opt/htcondor-exporter/bin:$PATH \
    STATE_DIRECTORY=/var/lib/htcondor-exporter
# HTCondor's client looks its user up by name, so the user must exist.
RUN useradd --uid 19618 --no-create-home --shell /usr/sbin/nologin exporter \
    && install --directory --owner exporter $STATE_DIRECTORY
USER 19618
# A base image that cannot load the bindings fails here, and not at the first start.
RUN python3 -c "import classad2"
VOLUME /var/lib/htcondor-exporter
EXPOSE 19618
# With another port, TLS or passwords, give the container a health check to suit.
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s \
    CMD ["python3", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 19618); c.request('GET', '/-/healthy'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["htcondor-exporter"]

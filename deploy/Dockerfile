# docs/operating.md has the steps. Build from the repository's root: docker build -f deploy/Dockerfile .
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/noticeledger \
    && /opt/noticeledger/bin/pip install --no-cache-dir -c /source/constraints.txt /source

FROM python:3.13-slim
# `backup` and `restore` need PostgreSQL's client programs, no older than the server.
RUN apt-get update \
    && apt-get install -y --no-install-recommends postgresql-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 900 noticeledger \
    && install -d -o noticeledger -m 0700 /data
COPY --from=build /opt/noticeledger /opt/noticeledger
ENV PATH=/opt/noticeledger/bin:$PATH NOTICELEDGER_DATA=/data
USER 900
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["tini", "--", "noticeledger"]
CMD ["serve", "--host", "0.0.0.0"]

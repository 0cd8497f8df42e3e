FROM python:3.13.18-slim-trixie AS base

FROM base AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/landwatch \
    && /opt/landwatch/bin/pip install --no-cache-dir -c constraints.txt .

FROM base
# Trixie's own git is 2.47, which cannot open a repository that has worktrees with relative paths.
RUN sed -i 's/trixie-updates/& trixie-backports/' /etc/apt/sources.list.d/debian.sources \
    && apt-get update \
    && apt-get install -y --no-install-recommends -t trixie-backports git \
    && rm -rf /var/lib/apt/lists/*
# A new named volume takes its owner and mode from these. Who will write the state is not known yet.
RUN install -d -m 1777 /var/lib/landwatch \
    && install -d -m 0700 -o 65534 -g 65534 /rendered
COPY --from=build /opt/landwatch /opt/landwatch
COPY deploy/compose/as-owner deploy/compose/copy-git-settings /usr/local/bin/
ENV PATH=/opt/landwatch/bin:$PATH \
    LANDWATCH_CONTAINER=1 \
    LANDWATCH_STATE_DIR=/var/lib/landwatch/state
USER 65534:65534
EXPOSE 10418
ENTRYPOINT ["landwatch"]
CMD ["--help"]

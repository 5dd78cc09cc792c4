# The embedded stack, for tests and development. It is never the deployed service.
FROM python:3.13-slim
WORKDIR /src
COPY pyproject.toml README.md ./
COPY src src
COPY layers/core/duework_core layers/core/duework_core
RUN python -m pip install --no-cache-dir ".[local]"
USER nobody
EXPOSE 8600
HEALTHCHECK --interval=2s --start-period=30s CMD ["duework", "--url", "http://127.0.0.1:8600", "status"]
# It needs DUEWORK_TOKEN. Further flags, such as --clock, go after the image's name.
ENTRYPOINT ["duework", "dev", "--host", "0.0.0.0"]

FROM python:3.11-slim
COPY . /src
RUN pip install --no-cache-dir -c /src/constraints.txt '/src[postgres]' \
    && useradd --create-home --uid 1000 esn \
    && install --directory --owner esn /home/esn/.cache
USER 1000
WORKDIR /home/esn
EXPOSE 8050
ENTRYPOINT ["esn"]
CMD ["--help"]

FROM python:3.12-slim
WORKDIR /src
COPY . .
RUN pip install --no-cache-dir -c constraints.txt '.[postgres]' && useradd --create-home esn
USER esn
WORKDIR /home/esn
ENTRYPOINT ["esn"]

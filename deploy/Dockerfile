# Build from the project's root: docker build --file deploy/Dockerfile .
FROM python:3.11-slim
WORKDIR /src
COPY requirements.lock .
RUN pip install --no-cache-dir --no-deps --requirement requirements.lock
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home memory \
    && install --directory --owner memory /data /home/memory/.cache
USER memory
WORKDIR /home/memory
ENV MEMORY_ADMIN_DATA_DIR=/data PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["memory-admin", "serve", "--host", "0.0.0.0"]

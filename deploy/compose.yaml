# Kafka, workers, the gateway, the monitor, a simulator, Prometheus and Grafana on one machine.
# docs/deploy.md describes the variables.
name: catstream

x-hardened: &hardened
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-catstream: &catstream
  <<: *hardened
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args: { EXTRAS: "${CATSTREAM_EXTRAS:-}" }
  read_only: true
  tmpfs: [/tmp]
  init: true

x-data: &data
  type: bind
  source: ${CATSTREAM_DATA:?set it to the folder that holds model/ and the corpus}
  target: /data
  read_only: true

services:
  kafka:
    <<: *hardened
    image: apache/kafka:4.2.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:9092", --list]
      interval: 15s
      timeout: 15s
      start_period: 2m

  worker:
    <<: *catstream
    command: worker --model /data/model --kafka kafka:9092 --host 0.0.0.0 --port 8001
    volumes: [*data, "cache:/cache"]
    deploy: { replicas: 2 }
    stop_grace_period: 30s
    depends_on:
      kafka: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8001/readyz')"]
      interval: 5s
      start_period: 10m # The first start compiles the kernels.

  serve:
    <<: *catstream
    command: serve --kafka kafka:9092 --host 0.0.0.0 --port 8080
    environment:
      CATSTREAM_TOKEN: ${CATSTREAM_TOKEN:?set it to a secret that opens the editor}
    volumes: ["cache:/cache", "tokens:/runs"] # People's tokens are in the working folder.
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      worker: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
      interval: 10s
      start_period: 1m

  monitor:
    <<: *catstream
    command: monitor --kafka kafka:9092 --host 0.0.0.0 --port 8000
    environment:
      CATSTREAM_TOKEN: ${CATSTREAM_TOKEN:?set it to a secret that opens the live page}
    volumes: ["cache:/cache"]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      kafka: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 1m

  simulator:
    <<: *catstream
    restart: "no"
    working_dir: /
    command:
      - simulate
      - /data/${CATSTREAM_CORPUS:-work}
      - --model=/data/model
      - --kafka=kafka:9092
      - --scenario=${CATSTREAM_SCENARIO:-mixed}
      - --speed=${CATSTREAM_SPEED:-5}
    volumes: [*data, "cache:/cache", "runs:/runs"]
    stop_grace_period: 30s
    depends_on:
      worker: { condition: service_healthy }

  prometheus:
    <<: *hardened
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=0.0.0.0:9090
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    secrets: [token]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *hardened
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it to a password for the user admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/catstream.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/catstream.yml:ro
      - ./grafana/provider.yml:/etc/grafana/provisioning/dashboards/catstream.yml:ro
      - ./grafana/catstream.json:/etc/grafana/dashboards/catstream.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]

secrets:
  token: { environment: CATSTREAM_TOKEN }

volumes:
  cache:
  grafana:
  kafka:
  prometheus:
  runs:
  tokens:

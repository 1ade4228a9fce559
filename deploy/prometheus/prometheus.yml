global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: catstream
    authorization:
      credentials_file: /run/secrets/token
    static_configs:
      - targets: ["monitor:8000"]

  - job_name: catstream-workers
    dns_sd_configs: [{ names: [worker], type: A, port: 8001 }]

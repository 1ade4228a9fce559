apiVersion: 1
providers:
  - name: catstream
    type: file
    options: { path: /etc/grafana/dashboards }

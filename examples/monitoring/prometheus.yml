# What Prometheus needs for moonrank. Merge it into your prometheus.yml.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: moonrank # The alert MoonrankDown looks for this name.
    scrape_interval: 30s
    static_configs:
      - targets: ["127.0.0.1:8470"]

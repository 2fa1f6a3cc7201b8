moonrank_module(replay USES moonrank_sources)

moonrank_embed(moonrank_replay mr_report_files mr_pair replay/report/page.h NAME
  report/report.css "${PROJECT_SOURCE_DIR}/web/page/icon.svg")

find_package(Threads REQUIRED)

moonrank_room(replay USES moonrank_slurm Threads::Threads)

moonrank_embed(moonrank_replay mr_report_files mr_pair replay/report/page.h NAME
  report/report.css "${PROJECT_SOURCE_DIR}/web/page/icon.svg")

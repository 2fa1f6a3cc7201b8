moonrank_room(slurm USES moonrank_conf)

moonrank_room(serve USES moonrank_slurm moonrank_web)

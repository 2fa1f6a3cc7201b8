moonrank_room(replay USES moonrank_slurm)

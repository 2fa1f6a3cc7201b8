# First come, first served: with no weights every job has the same priority, and the earliest goes
# first. It is the baseline for a replay.
#
#   moonrank replay examples/sample.swf -c conf/first-come.yaml -c conf/xfactor.yaml
version: 1

# Snakemake reads this by itself when it lies in profiles/default/ beside the Snakefile.
keep-going: true
# lmreport has its own lock, which the system frees when a run is killed. The next run then recovers unaided.
nolock: true
rerun-incomplete: true
# Jobs hand their work to warm workers, instead of starting Snakemake and the libraries again.
force-use-threads: true
scheduler: greedy
max-jobs-per-timespan: 1000/1s  # Snakemake 9.27 reads "ms" as minutes, and waits one such span before it exits

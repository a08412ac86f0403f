# lmreport build -- --profile profiles/slurm
# It needs snakemake-executor-plugin-slurm, and the study and its Python environment on a shared file system.
executor: slurm
jobs: 50
max-threads: 4
retries: 1  # the second attempt asks for twice the memory and time
latency-wait: 60
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition

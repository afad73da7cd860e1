#!/bin/bash
# Runs one bayestwostep command on a Dask cluster that lives as long as the job:
#
#   sbatch --ntasks 64 slurm/dask.sbatch evaluate expr.tsv.gz --permutations 10000 -o metrics.tsv
#
#SBATCH --cpus-per-task=1 --mem-per-cpu=2G
set -euo pipefail
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
file=$PWD/dask-$SLURM_JOB_ID.json
trap 'kill $(jobs -p) 2> /dev/null || true; wait; rm -f "$file"' EXIT

# Free ports, so that two jobs can share a node. The timeout is for a job that is killed outright.
dask scheduler --scheduler-file "$file" --port 0 --no-dashboard --dashboard-address 127.0.0.1:0 \
    --idle-timeout 1h &
scheduler=$!
until [ -s "$file" ]; do
    if ! kill -0 "$scheduler" 2> /dev/null || [ "$SECONDS" -gt 120 ]; then
        echo "The Dask scheduler did not start." >&2
        exit 1
    fi
    sleep 1
done

srun dask worker --scheduler-file "$file" --nthreads 1 --no-dashboard \
    --dashboard-address 127.0.0.1:0 --death-timeout 120 &
bayestwostep "$@" --scheduler "$file" --threads 1

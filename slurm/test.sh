#!/bin/bash
# Tests dask.sbatch under a real one-node Slurm, in namespaces of its own with loopback only.
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge, iproute2 and openssl.
set -euo pipefail
if [ $$ != 1 ]; then
    exec unshare --net --uts --pid --fork --mount-proc --kill-child "$0"
fi
here=$(dirname "$(readlink -f "$0")")
work=$(mktemp -d)
trap 'status=$?; [ $status = 0 ] || tail -n 20 "$work"/*.{log,out}; rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # or no name resolves, as the machine seems to have no address
mungekey --create --keyfile munge.key
munged --force --key-file munge.key --socket munge.socket --pid-file munge.pid \
    --log-file munge.log --seed-file munge.seed

export SLURM_CONF=$work/slurm.conf
mkdir state spool
cat > slurm.conf << END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=all Nodes=localhost Default=YES
END
slurmctld
slurmd

within() {  # seconds, and then a condition
    local end=$((SECONDS + $1))
    until eval "$2"; do
        [ $SECONDS -lt $end ] || { echo "FAILED: $2"; exit 1; }
        sleep 0.5
    done
}
running() { [ "$(squeue --noheader --states RUNNING | wc -l)" = "$1" ]; }
nothing_left() { [ -z "$(squeue --noheader)" ] && ! pgrep -f bin/dask > /dev/null && [ -z "$(ls | grep ^dask-)" ]; }
within 30 '[ "$(sinfo --noheader --format %T)" = idle ]'

job=(evaluate "$here/../sample_data/colon.tsv" --repeats 1)
bayestwostep "${job[@]}" --permutations 20 --quiet -o serial.tsv
for name in one two; do
    sbatch --quiet --ntasks 2 "$here/dask.sbatch" "${job[@]}" --permutations 20 -o $name.tsv
done
within 30 'running 2'
within 240 nothing_left
cmp serial.tsv one.tsv
cmp serial.tsv two.tsv
echo "Two jobs on one node give the serial result, and leave nothing behind."

id=$(sbatch --parsable --ntasks 2 "$here/dask.sbatch" "${job[@]}" --permutations 100000 -o cancelled.tsv)
within 90 "grep -qs 'Receive client' slurm-$id.out"
within 90 "[ \$(grep -c 'Register worker' slurm-$id.out) = 2 ]"
[ "$(stat --format %a dask-$id.* dask-$id.*/scheduler.key | xargs)" = "700 600" ]
# Dask's logs name the ports of the scheduler, the nannies and the workers, with their protocol.
listening=$(ss --no-header --listening --tcp --numeric --processes | grep -v '"slurm\|"srun"')
for port in $(awk '$4 !~ /^127\.0\.0\.1:/ { sub(/.*:/, "", $4); print $4 }' <<< "$listening"); do
    grep -q "tls://[^ ]*:$port\b" slurm-$id.out
done
echo "The credentials are private, and Dask has only TLS ports beyond loopback."
scancel "$id"
within 90 nothing_left
[ ! -e cancelled.tsv ]
echo "A cancelled job leaves nothing behind but its checkpoint."

bayestwostep "${job[@]}" --permutations 400 --quiet -o unbroken.tsv
id=$(sbatch --parsable --ntasks 2 "$here/dask.sbatch" "${job[@]}" --permutations 400 -o requeued.tsv)
kept() { python -c "from bayestwostep.io.stored.checkpoints import _records, _FIRST_LINE as first
print(len(list(_records(open('bayestwostep-$id.checkpoint', 'rb').read()[len(first):]))))"; }
within 120 '[ -s "bayestwostep-$id.checkpoint" ] && [ "$(kept)" -gt 20 ]'
scontrol requeue "$id"
within 90 '[ "$(squeue --noheader --format %T)" = PENDING ]'
scontrol update JobId="$id" StartTime=now
within 400 nothing_left
grep -q "Permutations: resuming after" "slurm-$id.out"
cmp unbroken.tsv requeued.tsv
[ ! -e "bayestwostep-$id.checkpoint" ]
echo "A requeued job goes on from its checkpoint, to the same result."

if sbatch --quiet --wait --ntasks 1 "$here/dask.sbatch" evaluate absent.tsv; then exit 1; fi
within 60 nothing_left
echo "A failed command fails its job."

unset OMP_NUM_THREADS  # which nproc would report
cores='from bayestwostep.tasks.cores import thread_count; print(thread_count(None))'
[ "$(salloc --quiet --cpus-per-task 2 python -c "$cores")" = 1 ]
[ "$(srun --cpus-per-task 2 python -c "$cores")" = "$(($(nproc) < 2 ? 1 : 2))" ]
echo "The shell of salloc takes one core, and a job step its allocation."

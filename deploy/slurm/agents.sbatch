#!/usr/bin/env bash
# One agent for each task of an array. Submit the campaign first, since an agent exits when no job is left for it.
# Options before the file's name go to Slurm and override those below; options after it go to shoal-agent:
#
#   sbatch --partition gpu --array 0-63 agents.sbatch \
#       --coordinator tls+tcp://coordinator.example:7461 --ca coordinator.crt --token-file agent.token
#
#SBATCH --job-name=shoal
#SBATCH --array=0-7
#SBATCH --nodes=1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=4
#SBATCH --mem=16G
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --output=shoal-%A_%a.log
#SBATCH --open-mode=append
set -euo pipefail
task=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID

# The code cache stays on the node and goes with the task. The coordinator has the code too.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Slurm may set both to one index. HIP would apply the second to what the first left, and find no GPU.
if [[ -e /dev/kfd && -n ${ROCR_VISIBLE_DEVICES-} ]]; then
    unset CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
fi

# No srun: a step gets SIGTERM when a grace time starts, and a task that then exits may count as complete.
SHOAL_HOME=$scratch TMPDIR=$scratch \
    shoal-agent --name "slurm-$task" --compilers "$SLURM_CPUS_PER_TASK" --exit-when-idle "$@" &
agent=$!
trap 'kill -TERM "$agent" 2>/dev/null || true' TERM
# Slurm requeues a task that it pre-empts, but not one that reaches its time limit.
trap 'scontrol requeue "$task" || true' USR1

# A trap cuts `wait` short.
while kill -0 "$agent" 2>/dev/null; do
    wait "$agent" || true
done
wait "$agent"

#!/bin/bash
#SBATCH --job-name=tacotron2
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=32
#SBATCH --time=24:00:00
#SBATCH --signal=TERM@300
#SBATCH --requeue

# sbatch recipes/slurm/train.sbatch CONFIG FOLDER [more flags]
# Starts a run in FOLDER, or continues the newest one there.
set -euo pipefail
config=$1 folder=$2
shift 2

start=(--config_path "$config" --set "output_path=$folder")
for saved in "$folder"/*/config.json; do
    if [ -f "$saved" ]; then start=(--continue_path "$(dirname "$saved")"); fi
done
hosts=$(scontrol show hostnames "$SLURM_JOB_NODELIST")
endpoint="${hosts%%$'\n'*}:$((20000 + SLURM_JOB_ID % 10000))"

# Let the ranks use the five minutes' notice to save; torch alone would give them 30 seconds.
export TORCH_ELASTIC_SHUTDOWN_TIMEOUT=280

# Some versions of srun do not inherit --cpus-per-task.
# The inner shell runs on each node, where SLURM_NODEID has that node's number.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    bash -c 'exec tts distribute --node_rank "$SLURM_NODEID" "$@"' tts \
    "${start[@]}" --nnodes "$SLURM_NNODES" --rdzv_endpoint "$endpoint" --max_restarts 3 "$@"

# Pins each scoring service to one NVIDIA GPU. A container sees only its own, as cuda:0.
# All share GPU 0 unless told otherwise:
#   GPT2_GPU=0 ROBERTA_GPU=1 T5_GPU=2 BERT_GPU=3 JUDGE_GPU=3 \
#     docker compose -f docker-compose.yml -f docker-compose.gpu.yml up

services:
  worker:
    environment:
      CONTRASENT_SLOTS: ${SLOTS:-4} # one slot would leave the GPUs idle between its requests

  gpt2:
    environment:
      CONTRASENT_DEVICE: cuda:0
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, device_ids: ["${GPT2_GPU:-0}"], capabilities: [gpu] }

  roberta:
    environment:
      CONTRASENT_DEVICE: cuda:0
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, device_ids: ["${ROBERTA_GPU:-0}"], capabilities: [gpu] }

  t5:
    environment:
      CONTRASENT_DEVICE: cuda:0
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, device_ids: ["${T5_GPU:-0}"], capabilities: [gpu] }

  bert:
    environment:
      CONTRASENT_DEVICE: cuda:0
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, device_ids: ["${BERT_GPU:-0}"], capabilities: [gpu] }

  judge:
    environment:
      CONTRASENT_DEVICE: cuda:0
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, device_ids: ["${JUDGE_GPU:-0}"], capabilities: [gpu] }

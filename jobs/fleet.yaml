# A template for many cameras in the USA, each paired with its nearest EPA monitor.
output: ../runs/fleet
cameras: fleet.csv # replace its two made-up rows with your cameras
defaults:
  images: ${AMOS}/{name}
  timezone: UTC
  pm25:
    path: ${AQS}/hourly_88101_*.zip
    station: nearest
    max_distance_km: 15

# A SIMULATED camera in AMOS's layout, which gpupm renders on first use. Its scores say nothing
# about real air.
#
# For a real AMOS camera, delete `sample`, and change the camera's lines as their comments say.
# Then run `gpupm check` on this file before the long run.
sample: ../runs/sample
output: ../runs/amos
cameras:
  - name: simulated
    images: ../runs/sample/00000001 # the camera's folder of YYYY.MM.zip files, left zipped
    latitude: 31.24 # where it stands; south and west are negative
    longitude: 121.49
    timezone: UTC # sources disagree on AMOS's clock: UTC, or America/Chicago
    pm25:
      path: ../runs/sample/pm25.csv # the agency's download, as it came
      timezone: UTC # delete this for StateAir, AQS or OpenAQ, which say their own
    weather: # optional: ASOS, Open-Meteo or any table
      - path: ../runs/sample/weather.csv
        timezone: UTC

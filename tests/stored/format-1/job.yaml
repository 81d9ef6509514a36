# Its frames and readings are simulated: gpupm.sample renders them in sample/, 14 days at 160x90.
output: runs
defaults:
  timezone: UTC
cameras:
  - name: simulated
    images: sample/00000001
    latitude: 31.24
    longitude: 121.49
    altitude: 4
    start: 2014-05-05
    end: 2014-05-19
    crop: {top: 0.06}
    rois: [{name: skyline, box: [0.1, 0.45, 0.9, 0.55], distance_km: 3}]
    sky: otsu
    check_clock: true
    pm25: {path: sample/pm25.csv, timezone: UTC, stamp: start, period: 1h, units: {pm25: ug/m3}}
    weather:
      - {path: sample/weather.csv, timezone: UTC, columns: {humidity: humidity}}
model: {recipe: liu2016, compare: [tiles, psp], search: screened, seed: 1, threshold: 35}
compute: {device: cpu, workers: 2}

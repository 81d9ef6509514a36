# Milan's skyline, from github.com/gisgeolab/aqpictures. Clone it, then:
#   AQPICTURES=path/to/aqpictures python -m gpupm.run jobs/milan.yaml
# Its photos are MeteoGiuliacci's, for non-commercial research; its tables are ARPA Lombardia's
# and ECMWF's, under CC BY 4.0.
output: ../runs/milan
cameras:
  - name: milan
    images: ${AQPICTURES}/data/images
    latitude: 45.49
    longitude: 9.22
    timezone: Europe/Rome
    pm25:
      path: ${AQPICTURES}/code/model input/PM25_MI Marche_ARPA.csv
      timezone: UTC+1 # standard time all year
      stamp: end
    weather: # January to June only: October is estimated without it
      - path: ${AQPICTURES}/data/ERA5/era5_t_s_milan_2025H1.csv
        timezone: UTC
        columns: {temperature: t2m}
        units: {temperature: K}
      - path: ${AQPICTURES}/data/ERA5/era5_wind_s_milan_2025H1.csv
        timezone: UTC
        columns: {wind_u: u10, wind_v: v10}

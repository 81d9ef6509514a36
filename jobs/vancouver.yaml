# English Bay, Vancouver: hourly frames from June 2016 to August 2017, with wildfire smoke in the
# last month. Run it as:
#   VANCOUVER=path/to/folder python -m gpupm.run jobs/vancouver.yaml
#
# frames/   katkam.ca's pictures, from github.com/Manan007224/Weather-CMPT318, loose or zipped.
# weather/  Environment Canada's monthly tables for the airport, from the same repository.
# pm25.csv  The Province of British Columbia's readings, not quality-assured, from
#           github.com/erich-hs/Air-We-Breathe.
# Neither repository states a licence.
output: ../runs/vancouver
cameras:
  - name: vancouver
    images: ${VANCOUVER}/frames
    latitude: 49.276
    longitude: -123.133
    timezone: America/Vancouver
    pm25:
      path: ${VANCOUVER}/pm25.csv
      timezone: UTC-8 # standard time all year
      stamp: end
      columns: {pm25: North_Vancouver_Mahon_Park_PM25}
    weather:
      - path: ${VANCOUVER}/weather
        timezone: UTC-8
        columns: {wind_speed: none} # it does nothing for `tiles` here, and handicaps `psp`

# The PSP paper's site: Xitun monitoring station, Taichung, August 2018 to September 2019.
# This job has NOT been run on those frames. Its tables are tested on the real downloads.
#
# Frames and tables both come from the open data platform of Taiwan's Ministry of Environment.
# Put the frames (YYYYMMDD/<station>-YYYYMMDDHHMM.jpg) in ${MOENV}/images, and the station's yearly
# tables in ${MOENV}/tables.
output: ../runs/xitun
cameras:
  - name: xitun
    images: ${MOENV}/images
    latitude: 24.16
    longitude: 120.62
    timezone: UTC+8
    start: 2018-08-01
    end: 2019-09-30
    pm25: ${MOENV}/tables
    weather: ${MOENV}/tables # the same files hold humidity, temperature and wind

# Liu et al.'s Shanghai site: the Oriental Pearl Tower, May to December 2014.
# This job has NOT been run on those frames. Its table is tested on the real download.
#
# Frames: the paper took them from AMOS, the Archive of Many Outdoor Scenes, and does not give the
#   camera's number. Put that camera's monthly zips, or the paper's own set, in ${AMOS}/shanghai.
# Readings: the US consulate's StateAir file for Shanghai, 2014, in ${STATEAIR}.
output: ../runs/shanghai
cameras:
  - name: shanghai
    images: ${AMOS}/shanghai
    latitude: 31.24
    longitude: 121.49
    # The paper's set appears to be named in local time. AMOS's own zips are in UTC or US Central
    # time, by different accounts: `gpupm check` names the offsets that fit if this one does not.
    timezone: UTC+8
    start: 2014-05-01
    end: 2014-12-31
    pm25: ${STATEAIR}/*hanghai*2014*.csv
    # weather: ZSSS.csv # Hongqiao airport, from the Iowa Environmental Mesonet's ASOS archive
model:
  compare: [liu2016, psp]

format: jb-book
root: index
parts:
  - caption: Start
    chapters:
      - file: notebooks/00_tour
      - file: notebooks/01_notation
  - caption: The replica calculation
    chapters:
      - file: notebooks/20_replicas
      - file: notebooks/21_rs
      - file: notebooks/22_1rsb
      - file: notebooks/23_zero_temperature
  - caption: Results
    chapters:
      - file: notebooks/30_spherical
  - caption: Reference
    chapters:
      - file: reference
      - file: methods
      - file: speed
      - file: contributing

format: jb-book
root: index
parts:
  - caption: Start
    chapters:
      - file: notebooks/00_tour
      - file: install
      - file: notebooks/01_notation
      - file: notebooks/02_check
  - caption: Learning theory
    chapters:
      - file: notebooks/10_rademacher
      - file: notebooks/11_linear_hebb
      - file: notebooks/12_energy_capacity
  - caption: The replica calculation
    chapters:
      - file: notebooks/20_replicas
      - file: notebooks/21_rs
      - file: notebooks/22_1rsb
      - file: notebooks/23_zero_temperature
      - file: notebooks/24_rotational
  - caption: Results
    chapters:
      - file: notebooks/30_spherical
      - file: notebooks/31_binary
      - file: notebooks/32_finite_temperature
      - file: notebooks/33_teacher
      - file: notebooks/34_committee
      - file: notebooks/35_correlated
  - caption: Beyond the paper
    chapters:
      - file: notebooks/40_steps
      - file: notebooks/41_stability
      - file: notebooks/42_constant
      - file: notebooks/46_parisi
      - file: notebooks/47_true_complexity
      - file: notebooks/43_experiments
      - file: notebooks/44_own_model
      - file: notebooks/45_tree
  - caption: Your own Hamiltonian
    chapters:
      - file: notebooks/60_spin_glass
      - file: notebooks/61_p_spin
      - file: notebooks/62_hopfield
      - file: notebooks/63_learner
  - caption: Reference
    chapters:
      - file: equations
      - file: errata
      - file: tables
      - file: notebooks/50_reference_values
      - file: citing
      - file: reference
      - file: checking
      - file: solving
      - file: offers
      - file: files
      - file: commands
      - file: api
      - file: methods
      - file: speed
      - file: contributing

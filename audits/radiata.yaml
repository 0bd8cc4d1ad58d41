# For `bfcheck bf`. The exact log evidences are -310.128 and -301.705.
models:
  density: ../stan/radiata_x.stan
  adjusted: ../stan/radiata_z.stan
data: data/radiata.json

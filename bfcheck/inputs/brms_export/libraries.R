# Saves where the user's R keeps its packages, which their .Rprofile or renv may decide.
saveRDS(.libPaths(), commandArgs(TRUE)[1])

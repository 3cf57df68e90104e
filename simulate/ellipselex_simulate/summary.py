from ellipselex_simulate.means import Mean as Mean

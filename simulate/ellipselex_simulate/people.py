from ellipselex_simulate.simulation.people import ExactPerson as ExactPerson

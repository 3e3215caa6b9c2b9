"""What is particular to one model: rotational data, the teacher, the committee, the Gaussian field and large α."""

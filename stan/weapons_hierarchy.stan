// Included by the two weapon-identification trees, which define `accuracy`.
data {
  int<lower=1> participants;
  int<lower=1> trials;
  // Columns: congruent gun, incongruent gun, congruent tool, incongruent tool.
  array[participants, 4] int<lower=0, upper=trials> correct;
}
parameters {
  // On the logit scale: automatic response A, control C, and guessing "tool" B.
  vector[3] mu;
  vector<lower=0>[3] sigma;
  matrix[participants, 3] z;
}
model {
  vector[participants] A = inv_logit(mu[1] + sigma[1] * z[:, 1]);
  vector[participants] C = inv_logit(mu[2] + sigma[2] * z[:, 2]);
  vector[participants] B = inv_logit(mu[3] + sigma[3] * z[:, 3]);
  target += std_normal_lpdf(mu);
  target += lognormal_lpdf(sigma | log(0.4), 0.3);
  target += std_normal_lpdf(to_vector(z));
  target += binomial_lpmf(correct[:, 1] | trials, accuracy(A, C, 1, 1 - B));
  target += binomial_lpmf(correct[:, 2] | trials, accuracy(A, C, 0, 1 - B));
  target += binomial_lpmf(correct[:, 3] | trials, accuracy(A, C, 1, B));
  target += binomial_lpmf(correct[:, 4] | trials, accuracy(A, C, 0, B));
}

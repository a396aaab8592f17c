// The full IMM with an intercept, and optionally a participant effect, on kappa, a, c and s.
// Priors are bmm's. Items of all trials lie in one flat vector, so nothing loops over trials.
data {
  int<lower=1> trials;
  int<lower=1> items;
  int<lower=1> people;
  int<lower=0, upper=1> hierarchical;
  array[trials] int<lower=1, upper=people> person_of_trial;
  array[items] int<lower=1, upper=people> person_of_item;
  array[trials + 1] int first_item;
  vector[items] cosine_less_one;  // cos(error - colour) - 1
  vector[items] item_distance;
}
transformed data {
  vector[items] ones = rep_vector(1, items);
  array[items] int item_index = linspaced_int_array(items, 1, items);
}
parameters {
  vector[4] b;  // kappa, a, c, s
  vector<lower=0>[4 * hierarchical] spread;
  matrix[people, 4 * hierarchical] z;
}
model {
  matrix[people, 4] eta = rep_matrix(b', people);
  if (hierarchical) {
    eta += diag_post_multiply(z, spread);
  }
  vector[people] kappa = exp(eta[ : , 1]);
  vector[people] a = exp(eta[ : , 2]);
  vector[people] c = exp(eta[ : , 3]);
  vector[people] s = exp(eta[ : , 4]);
  vector[people] peak = exp(kappa - log_modified_bessel_first_kind(0, kappa));
  vector[items] weight = fma(c[person_of_item], exp(-item_distance .* s[person_of_item]),
                             a[person_of_item]);
  vector[items] height = weight .* exp(kappa[person_of_item] .* cosine_less_one);
  vector[trials] total = csr_matrix_times_vector(trials, items, ones, item_index, first_item, weight);
  vector[trials] mixed = csr_matrix_times_vector(trials, items, ones, item_index, first_item, height);
  target += sum(log1p(peak[person_of_trial] .* mixed)) - sum(log1p(total));
  b ~ normal([2, 0, 0, 0]', 1);
  spread ~ student_t(3, 0, 2.5);
  to_vector(z) ~ std_normal();
}

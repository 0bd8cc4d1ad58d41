// Stan's functions that the embedded engine lacks or gets wrong, written in Stan.
//
// `supplied_NAME` stands in for `NAME`. It has every signature of `NAME` with that number of
// arguments, since the type of an argument is not always known. A function with a word in capitals
// is repeated for each meaning that `supplied.py` gives that word. One overload passes only arrays
// and numbers to another, since the engine cannot pass on a vector.
functions {
  int supplied_modulus(int x, int y) { return x % y; }
  int supplied_int_step(real x) { return x > 0; }
  real supplied_inc_beta(real a, real b, real x) { return beta_cdf(x | a, b); }

  int supplied_to_int(int x) { return x; }
  int supplied_to_int(data real x) {
    int whole = 0;
    int bit = 1073741824;
    if (!(abs(x) < 2147483648.0)) reject("to_int: ", x, " is too large for an integer");
    for (i in 1:31) {
      if (whole + bit <= abs(x)) whole += bit;
      bit = bit %/% 2;
    }
    return x < 0 ? -whole : whole;
  }
  array[] int supplied_to_int(data array[] real x) {
    array[size(x)] int y;
    for (i in 1:size(x)) y[i] = supplied_to_int(x[i]);
    return y;
  }
  array[,] int supplied_to_int(data array[,] real x) {
    array[size(x), dims(x)[2]] int y;
    for (i in 1:size(x)) y[i] = supplied_to_int(x[i]);
    return y;
  }

  // Reductions

  real supplied_norm1(SERIES x) { return sum(abs(x)); }
  real supplied_norm2(SERIES x) { return sqrt(dot_self(to_vector(x))); }
  real supplied_distance(SERIES x, VECTOR y) { return supplied_norm2(to_vector(x) - to_vector(y)); }

  real supplied_quantile(data array[] real x, data real p) {
    array[size(x)] real sorted = sort_asc(x);
    real found = sorted[1];
    if (!(p >= 0 && p <= 1)) reject("quantile: p is ", p, ", but must be between 0 and 1");
    for (i in 2:size(x)) {
      real share = (size(x) - 1) * p - (i - 2);
      if (share >= 1) found = sorted[i];
      else if (share > 0) found += share * (sorted[i] - found);
    }
    return found;
  }
  real supplied_quantile(data VECTOR x, data real p) {
    return supplied_quantile(to_array_1d(x), p);
  }
  array[] real supplied_quantile(data SERIES x, data array[] real p) {
    array[size(p)] real found;
    for (i in 1:size(p)) found[i] = supplied_quantile(to_array_1d(x), p[i]);
    return found;
  }

  real supplied_prod(SERIES x) { return prod(append_row(1, to_vector(x))); }
  real supplied_prod(matrix x) { return prod(append_row(1, to_vector(x))); }
  int supplied_prod(array[] int x) {
    int found = 1;
    for (i in 1:size(x)) found *= x[i];
    return found;
  }

  real supplied_log_mix(real share, real x, real y) {
    return log_sum_exp(log(share) + x, log1m(share) + y);
  }
  real supplied_log_mix(SERIES shares, LIST densities) {
    if (max(shares) > 1 || is_inf(sum(densities)))
      reject("log_mix: the shares must be between 0 and 1, and the densities finite");
    return log_sum_exp(log(to_vector(shares)) + to_vector(densities));
  }
  real supplied_log_mix(SERIES shares, array[] VECTOR densities) {
    real found = 0;
    for (i in 1:size(densities))
      found += supplied_log_mix(to_array_1d(shares), to_array_1d(densities[i]));
    return found;
  }

  // Parts of matrices

  row_vector supplied_sub_row(matrix x, int i, int j, int n) { return sub_col(x', j, i, n)'; }
  array[,] real supplied_to_array_2d(matrix x) {
    array[rows(x), cols(x)] real y;
    for (i in 1:rows(x)) y[i] = to_array_1d(x[i]);
    return y;
  }
  matrix supplied_symmetrize_from_lower_tri(matrix x) {
    matrix[rows(x), rows(x)] y = x;
    for (j in 2:cols(x)) y[:(j - 1), j] = x[j, :(j - 1)]';
    return y;
  }
  matrix supplied_csr_to_dense_matrix(int m, int n, vector w, array[] int v, array[] int u) {
    matrix[m, n] y = rep_matrix(0, m, n);
    for (i in 1:m) for (k in u[i]:(u[i + 1] - 1)) y[i, v[k]] = w[k];
    return y;
  }

  // Matrix algebra

  real supplied_trace(matrix x) { return sum(diagonal(x)); }
  real supplied_trace_dot(matrix x, matrix y) { return sum(x .* y'); }
  real supplied_trace_quad_form(matrix x, vector y) { return quad_form(x, y); }
  real supplied_trace_quad_form(matrix x, matrix y) { return sum(y .* (x * y)); }
  real supplied_trace_gen_quad_form(matrix d, matrix x, matrix y) {
    return sum(d' .* quad_form(x, y));
  }
  real supplied_log_determinant_spd(matrix x) {
    return 2 * sum(log(diagonal(cholesky_decompose(x))));
  }
  // Rotations keep the determinant, make the matrix triangular, and need no pivoting.
  real supplied_determinant(matrix x) {
    matrix[rows(x), rows(x)] y = x;
    real found = 1;
    for (j in 1:rows(x)) {
      for (i in (j + 1):rows(x)) {
        real a = y[j, j] + (y[j, j] == 0) * (y[i, j] == 0);
        y[{j, i}, :] = [[a, y[i, j]], [-y[i, j], a]] * y[{j, i}, :] / hypot(a, y[i, j]);
      }
      found *= y[j, j];
    }
    return found;
  }
  matrix supplied_chol2inv(matrix x) {
    return crossprod(mdivide_left_tri_low(x, identity_matrix(rows(x))));
  }
  matrix supplied_matrix_power(matrix x, int n) {
    // Stan rejects a negative power, and so a negative size.
    matrix[rows(x), cols(x)] y = identity_matrix(n < 0 ? n : rows(x));
    for (i in 1:n) y *= x;
    return y;
  }
  matrix supplied_matrix_exp_multiply(matrix x, matrix y) { return matrix_exp(x) * y; }
  matrix supplied_scale_matrix_exp_multiply(real t, matrix x, matrix y) {
    return matrix_exp(t * x) * y;
  }
  // The eigenvalues of x' * x would lose the small ones.
  vector supplied_singular_values(matrix x) {
    int m = rows(x);
    int n = cols(x);
    matrix[m + n, m + n] y = append_row(append_col(rep_matrix(0, m, m), x),
                                        append_col(x', rep_matrix(0, n, n)));
    return abs(reverse(eigenvalues_sym(y))[:(m < n ? m : n)]);
  }
  // Gram and Schmidt's method is accurate if each column is projected twice.
  matrix supplied_qr_thin_Q(matrix x) {
    int n = rows(x) < cols(x) ? rows(x) : cols(x);
    matrix[rows(x), n] q = rep_matrix(0, rows(x), n);
    for (j in 1:n) {
      vector[rows(x)] rest = x[:, j];
      for (i in 1:2) rest -= q * (rest' * q)';
      q[:, j] = rest / sqrt(dot_self(rest));
    }
    return q;
  }
  matrix supplied_qr_thin_R(matrix x) {
    int n = rows(x) < cols(x) ? rows(x) : cols(x);
    matrix[n, cols(x)] r = supplied_qr_thin_Q(x)' * x;
    for (i in 2:n) for (j in 1:(i - 1)) r[i, j] = 0;
    return r;
  }

  // Covariances of Gaussian processes

  matrix supplied_gp_KERNEL_cov(POINTS x, real sigma, real scale) {
    return gp_KERNEL_cov(x, sigma, scale);
  }
  // The least scale is passed on, so that Stan checks that all are positive.
  matrix supplied_gp_KERNEL_cov(array[] vector x, real sigma, array[] real scales) {
    array[size(x)] vector[size(scales)] y;
    vector[size(scales)] factors = min(scales) ./ to_vector(scales);
    for (i in 1:size(x)) y[i] = x[i] .* factors;
    return gp_KERNEL_cov(y, sigma, min(scales));
  }
  matrix supplied_gp_KERNEL_cov(POINTS x, POINTS y, real sigma, real scale) {
    return gp_KERNEL_cov(append_array(x, y), sigma, scale)[:size(x), (size(x) + 1):];
  }
  matrix supplied_gp_KERNEL_cov(array[] vector x, array[] vector y, real sigma,
                                array[] real scales) {
    return supplied_gp_KERNEL_cov(append_array(x, y), sigma, scales)[:size(x), (size(x) + 1):];
  }

  // Below, a square root makes the result NaN where Stan rejects a negative argument. With
  // `reject`, the engine could not build these.
  matrix supplied_gp_dot_prod_cov(array[] real x, array[] real y, real sigma) {
    return sqrt(sigma) ^ 4 + to_vector(x) * to_row_vector(y);
  }
  matrix supplied_gp_dot_prod_cov(array[] vector x, array[] vector y, real sigma) {
    matrix[size(x), size(y)] products;
    for (i in 1:size(x)) for (j in 1:size(y)) products[i, j] = dot_product(x[i], y[j]);
    return sqrt(sigma) ^ 4 + products;
  }
  matrix supplied_gp_dot_prod_cov(POINTS x, real sigma) {
    return supplied_gp_dot_prod_cov(x, x, sigma);
  }

  matrix supplied_gp_periodic_cov(POINTS x, POINTS y, real sigma, real scale, real period) {
    matrix[size(x), size(y)] squares;
    for (i in 1:size(x)) for (j in 1:size(y)) squares[i, j] = squared_distance(x[i], y[j]);
    // The square root has no gradient at 0.
    squares = square(sin(pi() * sqrt(squares + 1e-300) / sqrt(period) ^ 2));
    return sqrt(sigma) ^ 4 * exp(-2 * squares / sqrt(scale) ^ 4);
  }
  matrix supplied_gp_periodic_cov(POINTS x, real sigma, real scale, real period) {
    return supplied_gp_periodic_cov(x, x, sigma, scale, period);
  }
}

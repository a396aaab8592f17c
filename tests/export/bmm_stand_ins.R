# Stand-ins for bmm and brms::set_prior. They refuse what bmm refuses, and print what they get.
library <- function(package) NULL
summary <- function(fit) NULL
bmf <- list

mixture2p <- function(resp_error) list(columns = resp_error, needs = c("thetat", "kappa"))
sdm <- function(resp_error) list(columns = resp_error, needs = c("c", "kappa"), sdm = TRUE)
mixture3p <- function(resp_error, nt_features, set_size) {
  list(columns = c(resp_error, nt_features, set_size), needs = c("thetat", "thetant", "kappa"),
       items = list(nt_features), size = set_size)
}
imm <- function(resp_error, nt_features, nt_distances = nt_features, set_size, version) {
  needs <- list(full = c("c", "a", "s"), abc = c("c", "a"), bsc = c("c", "s"))[[version]]
  list(columns = c(resp_error, nt_features, nt_distances, set_size), needs = c(needs, "kappa"),
       items = list(nt_features, nt_distances), size = set_size)
}

set_prior <- function(prior, class, coef = "", group = "", nlpar = "", dpar = "") {
  list(list(text = prior, class = class, coef = coef, group = group, nlpar = nlpar, dpar = dpar))
}
# R itself calls `::` whenever it raises a warning.
`::` <- function(package, name) {
  package <- deparse(substitute(package))
  if (package == "brms") set_prior else getExportedValue(package, deparse(substitute(name)))
}

coefficients_of <- function(labels, data) {
  gsub("[] ()[]", "", colnames(model.matrix(reformulate(labels), data)))
}

bmm <- function(formula, data, model, prior = NULL, seed = 0, cores = 1) {
  stopifnot(model$columns %in% names(data))
  for (items in model$items) {
    largest <- max(as.numeric(as.character(data[[model$size]])))
    if (length(items) != largest - 1) stop("the non-target columns must be max(set_size) - 1")
  }
  is_sdm <- isTRUE(model$sdm)
  bias <- if (is_sdm) "mu" else "mu1"
  named <- c(names(formula), character(length(formula)))[seq_along(formula)]
  owners <- ifelse(nzchar(named), named, sapply(formula, function(one) all.vars(one)[1]))
  if (!setequal(setdiff(owners, bias), model$needs)) stop("the model has other parameters")
  used <- logical(length(prior))
  # The prior in force for one coefficient. bmm's defaults differ by release, so none may be needed.
  show <- function(owner, class, coef) {
    distributional <- is_sdm || owner == bias
    slots <- if (owner == "mu") c("", "") else if (distributional) c("", owner) else c(owner, "")
    if (class == "cor") slots <- c("", "")
    wanted <- if (distributional && class == "b" && coef == "Intercept") "Intercept" else class
    fits <- vapply(prior, function(one) {
      one$class == wanted && all(c(one$nlpar, one$dpar) == slots) && one$coef %in% c("", coef)
    }, TRUE)
    if (!any(fits)) stop("no prior for ", class, " ", owner, " ", coef)
    used <<- used | fits
    coefs <- sapply(prior[fits], `[[`, "coef")
    stopifnot(!anyDuplicated(coefs))
    cat(class, owner, coef, prior[fits][[which.max(nchar(coefs))]]$text, "\n")
  }
  for (i in seq_along(formula)) {
    one <- formula[[i]]
    cat(c(named[i], deparse(one, 500), "\n"))
    if (!is.call(one)) next
    text <- deparse(one, 500)
    if (grepl("\\| \\w+ \\|", text)) show(owners[i], "cor", "shared")
    one <- as.formula(gsub("\\| \\w+ \\|", "|", text))
    stopifnot(all.vars(one[-2]) %in% names(data))
    intercept <- attr(terms(one), "intercept")
    if (intercept && any(model$size %in% all.vars(one))) stop("an intercept beside the set size")
    labels <- attr(terms(one), "term.labels")
    varying <- grepl("|", labels, fixed = TRUE)
    for (coef in coefficients_of(c(intercept, labels[!varying]), data)) show(owners[i], "b", coef)
    for (term in lapply(labels[varying], str2lang)) {
      coefs <- coefficients_of(deparse(term[[2]], 500), data)
      for (coef in coefs) show(owners[i], "sd", coef)
      if (term[[1]] == "|" && length(coefs) > 1) show(owners[i], "cor", "all")
    }
  }
  if (!all(used)) stop("a prior names no parameter of the model")
  for (column in grep("^error$|_centred$", names(data), value = TRUE)) {
    centre <- if (column == "error") Arg(mean(exp(1i * data$error))) else mean(data[[column]])
    cat("mean", column, round(centre, 3), "\n")
  }
  cat("fitted", nrow(data), "seed", seed, "items", length(unlist(model$items[1])), "\n")
}

# Writes the small simulated cases in this folder, and R's answers for them. Run it from here: Rscript freeze.R
# The answers were frozen with the versions in versions.txt.
suppressMessages({library(survival); library(riskRegression); library(cmprsk); library(prodlim)})
save <- function(table, name) write.csv(table, paste0(name, ".csv"), row.names = FALSE, quote = FALSE)

# Whole-number times, so that events, censorings and the horizons all tie; risks rounded, so that they tie too.
set.seed(1)
n <- 120
cases <- data.frame(x = round(runif(n, -2, 2), 2), treated = rbinom(n, 1, 0.4), centre = sample(c("A", "A", "B", "C"), n, TRUE))
waits <- with(cases, cbind(rexp(n, 0.06), rexp(n, 0.1 * exp(0.7 * x - 0.5 * treated)), rexp(n, 0.05 * exp(centre == "B"))))
cases$time <- ceiling(apply(waits, 1, min))
cases$status <- apply(waits, 1, which.min) - 1
cases$risk <- round(plogis(cases$x + rnorm(n) - 0.8), 1)
cases$entry <- floor(cases$time * runif(n) * 0.7)
cases$patient <- sample(40, n, TRUE)
cases$weight <- round(runif(n, 0.5, 2), 1)
save(cases, "cases")

scores <- NULL
for (cause in 1:2) for (horizon in c(2, 5, 6.5)) {
  # The cause in question is recoded as 1: with `cause = 2`, Score's error of the AUC disagrees with a bootstrap.
  recoded <- transform(cases, status = ifelse(status == 0, 0, ifelse(status == cause, 1, 2)))
  scored <- Score(list(cases$risk), Hist(time, status) ~ 1, recoded, times = horizon, cause = 1, summary = "ipa")
  auc <- scored$AUC$score; brier <- scored$Brier$score[2]
  scores <- rbind(scores, data.frame(cause, horizon, auc = auc$AUC, auc_error = auc$se, brier = brier$Brier,
                                     brier_error = brier$se, ipa = brier$IPA))
}
save(scores, "scores")

times <- c(1, 2, 5, 6.5, 12)
plain <- timepoints(cuminc(cases$time, cases$status), times)$est
jackknife <- summary(survfit(Surv(time, factor(status)) ~ 1, cases), times)$std.err
delayed <- summary(survfit(Surv(entry, time, factor(status)) ~ 1, cases, id = seq_len(n)), times)$pstate
save(data.frame(time = times, cause = rep(1:2, each = 5), risk = c(t(plain)), error = c(jackknife[, -1]),
                delayed = c(delayed[, -1])), "incidence")

estimates <- function(model, ...) data.frame(..., term = names(coef(model)), coefficient = coef(model), error = sqrt(diag(vcov(model))))
save(rbind(
  do.call(rbind, lapply(1:2, function(cause) estimates(
    coxph(Surv(time, status == cause) ~ x + treated + centre, cases, robust = TRUE), fit = "plain", cause = cause))),
  estimates(coxph(Surv(time, status == 1) ~ x + treated, cases, weights = weight, cluster = patient),
               fit = "clustered", cause = 1)
), "cox")

writeLines(c(R.version.string, sapply(c("survival", "riskRegression", "cmprsk"), function(name) paste(name, packageVersion(name)))), "versions.txt")

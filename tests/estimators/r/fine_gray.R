# Writes a small simulated cohort, and cmprsk's answers for it. Run it from here: Rscript fine_gray.R
library(cmprsk)
save <- function(table, name) write.csv(table, paste0("fine_gray_", name, ".csv"), row.names = FALSE, quote = FALSE)

# No two events of a cause tie, since crr knows only Breslow's rule; but many censorings fall on the time of an event.
set.seed(2)
n <- 150
cases <- data.frame(x = round(runif(n, -2, 2), 2), treated = rbinom(n, 1, 0.4), group = rbinom(n, 1, 0.5))
waits <- with(cases, cbind(rexp(n, 0.03 + 0.12 * group), rexp(n, 0.1 * exp(0.7 * x - 0.5 * treated)), rexp(n, 0.07 * exp(treated))))
cases$time <- round(apply(waits, 1, min), 5)
cases$status <- apply(waits, 1, which.min) - 1
moved <- which(cases$status == 0)[1:20]
cases$time[moved] <- sample(cases$time[cases$status > 0], 20)
save(cases, "cases")

inputs <- as.matrix(cases[c("x", "treated")])
answers <- NULL
for (cause in 1:2) for (grouped in 0:1) {
  fit <- crr(cases$time, cases$status, inputs, failcode = cause, cengroup = cases$group * grouped, gtol = 1e-10)
  curve <- predict(fit, inputs[1:3, ])
  risk <- curve[findInterval(5, curve[, 1]), -1]
  answers <- rbind(answers, data.frame(cause, grouped, t(fit$coef), risk = t(risk), cmprsk = format(packageVersion("cmprsk"))))
}
save(answers, "answers")

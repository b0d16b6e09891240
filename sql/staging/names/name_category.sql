-- The built-in aliases: a name made of one category's words alone is that category. Any other name stays.
CREATE MACRO name_category(words) AS coalesce(
    list_filter(
        [
            { 'name': 'forward_pass', 'needs': 'forward|lffn', 'may_have': 'pass|mlp' },
            { 'name': 'pde_residual', 'needs': 'pderesiduals?', 'may_have': 'analytical|compute|computation' },
            { 'name': 'training_step', 'needs': 'train(ing)?(single)?step', 'may_have': 'single|step' },
            { 'name': 'training_100_epochs', 'needs': 'train(ing)?(loop)?100(epochs?)?', 'may_have': 'full' },
            { 'name': 'data_generation', 'needs': 'datagen(eration)?|gen(erate)?data', 'may_have': 'synthetic' },
            { 'name': 'calculate_k', 'needs': 'wavenumber|calculatek', 'may_have': 'calculate|calculation' },
            { 'name': 'mse_loss', 'needs': 'mse', 'may_have': 'loss' }
        ],
        LAMBDA category: regexp_matches(name_key(words), category.needs)
        AND regexp_full_match(name_key(words), '(' || category.needs || '|' || category.may_have || ')+')
    )[1].name,
    words
);

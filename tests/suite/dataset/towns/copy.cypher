COPY Town FROM "dataset/towns/towns.csv";
COPY Road FROM "roads.csv";

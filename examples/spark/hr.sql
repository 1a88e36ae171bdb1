-- The table that copy_employees.py reads.
CREATE DATABASE hr;
CREATE TABLE hr.employee (id INT PRIMARY KEY, name VARCHAR(80), team VARCHAR(40), salary DECIMAL(9, 2));
INSERT INTO hr.employee VALUES (1, 'Employee 1', 'finance', 61000), (2, 'Employee 2', 'support', 48500);
